# Build from the repository's root: docker build -f retrieval/Dockerfile .
FROM python:3.11-slim
COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY kaqa /src/kaqa
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[server,elasticsearch,tables]' \
    && rm -r /src \
    && useradd --create-home kaqa \
    && install -d -o kaqa /cache
USER kaqa
ENV KAQA_HOME=/cache/kaqa HF_HOME=/cache/huggingface NUMBA_CACHE_DIR=/cache/numba
VOLUME /cache
EXPOSE 8000
ENTRYPOINT ["kaqa"]
CMD ["serve", "--host", "0.0.0.0"]
