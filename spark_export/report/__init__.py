"""report.html: facts from the tables, findings in words, charts, and the page that holds them."""
