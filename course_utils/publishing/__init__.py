"""Making what is handed out: releases, new lessons and Gradescope autograders."""
