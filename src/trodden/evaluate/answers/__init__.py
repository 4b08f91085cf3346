"""Scoring answer quality on an archive, and a question answerer as the LiveQA track did."""
