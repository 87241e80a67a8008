"""Every way in which a person or an outside agent talks to Relay. Every module is private."""
