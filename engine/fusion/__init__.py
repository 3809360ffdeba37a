"""The IN and DN rules, which fuse several scores into one (Ramos Terrades 2006, chapter 4)."""
