"""Files that say what should exist. Their tools destroy whatever leaves them."""
