"""Making a lost or outdated catalogue whole again from the archive, with no request."""
