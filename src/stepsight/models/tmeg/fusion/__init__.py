"""What TMEG and VisualBERT share: one BERT-shaped transformer over a guide's tokens and a candidate's objects."""
