"""Reading: any drawing file to sheets of ink. `read` is the way in."""
