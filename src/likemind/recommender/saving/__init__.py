"""The model file, and the migrations that open its earlier versions."""
