"""The IN rule, which fuses several scores into one (Ramos Terrades 2006, chapter 4)."""
