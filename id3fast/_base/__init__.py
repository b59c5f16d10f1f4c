"""What every stage uses: array types, errors, words for messages, threads and the extension."""
