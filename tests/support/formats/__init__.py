"""What keeps old logs readable: recorded event shapes, and logs that earlier versions wrote."""
