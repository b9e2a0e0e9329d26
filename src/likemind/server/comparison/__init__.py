"""Measuring models on live traffic: who gets which, what their lists lead to, and which does better."""
