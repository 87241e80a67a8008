"""What an agent shows beside a question. Charts and diagrams are drawn once, when it is asked."""
