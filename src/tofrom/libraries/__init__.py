"""What libraries that were built without checks do to the program's memory."""
