"""`uncanny test`: runs the ATB cases of a CSV file, and compares each with its formula."""
