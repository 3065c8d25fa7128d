# kaqa with Elasticsearch. Only kaqa is published, on this machine's loopback, and it needs the API key.
name: kaqa
services:
  elasticsearch:
    image: elasticsearch:9.1.3
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"  # it can be reached only from the internal network
      ES_JAVA_OPTS: -Xms2g -Xmx2g
    networks: [search]
    volumes:
      - sentences:/usr/share/elasticsearch/data
    healthcheck:
      test: [CMD, curl, -fsS, "http://localhost:9200/_cluster/health?wait_for_status=yellow&timeout=2s"]
      interval: 5s
      retries: 60

  kaqa:
    build:
      context: ..
      dockerfile: retrieval/Dockerfile
    command: [serve, --host, 0.0.0.0, --corpus, "http://elasticsearch:9200/wikipedia"]
    environment:
      KAQA_API_KEY: ${KAQA_API_KEY:?set KAQA_API_KEY to a secret of your choice}
    networks: [default, search]
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - cache:/cache
    depends_on:
      elasticsearch:
        condition: service_healthy

networks:
  search:
    internal: true

volumes:
  sentences:
  cache:
