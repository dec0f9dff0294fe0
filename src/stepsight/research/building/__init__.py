"""Makes a data set of questions from guides, as section 4.1 of the TMEG paper did for CraftQA."""
