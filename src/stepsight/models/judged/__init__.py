"""A local model together with a judge, and the judge as a model of its own."""
