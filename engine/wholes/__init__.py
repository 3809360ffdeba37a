"""Whole images of one symbol each: describing, comparing, ranking, grouping and naming them."""
