"""BM25 over sentences: embedded, or on Elasticsearch or OpenSearch."""
