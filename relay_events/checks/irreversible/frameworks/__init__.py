"""What each migration framework calls its rollback part and its destructive steps."""
