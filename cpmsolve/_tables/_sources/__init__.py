"""The cells of a text file, a workbook or a DataFrame."""
