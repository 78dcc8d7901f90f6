"""The steps of a transcript: what each side of the conversation says, made from the rows of a bench."""
