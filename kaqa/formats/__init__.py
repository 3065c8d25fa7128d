"""Reading users' files: questions, arguments and triples."""
