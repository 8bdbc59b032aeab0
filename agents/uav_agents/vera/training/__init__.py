"""Training the embedded reader on wordings in many voices. voices/README.md gives their notation."""
