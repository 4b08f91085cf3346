"""The live crawl: from the frontier, through politeness and Scrapy, to a file of records."""
