"""The maths: arrays and a generator in, results out. No Django and no clock."""
