"""The feedback store, and the live state that follows it."""
