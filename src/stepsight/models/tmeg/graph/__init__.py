"""Entities and the temporal-modal graph: arrays in, arrays out."""
