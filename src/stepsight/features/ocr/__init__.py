"""The words in a picture: which pictures are worth reading, what they say, and what is marked in them."""
