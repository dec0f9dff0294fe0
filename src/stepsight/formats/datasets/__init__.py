"""Question sets in RecipeQA's layout, and their download."""
