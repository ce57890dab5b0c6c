"""Tables, figures and the report page, made from stored scores and samples."""
