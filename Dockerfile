# The tests run the scripts that this file runs, but the image itself has never been built.
#
#   docker build -t toolbox .
#   docker run -p 127.0.0.1:5000:5000 -v "$PWD/tools.yaml:/app/tools.yaml:ro" toolbox

FROM debian:12-slim AS build
COPY . /src
RUN /src/scripts/package

FROM debian:12-slim
COPY --from=build /src/build/toolbox_*.deb /tmp/
RUN apt-get update && apt-get install -y --install-recommends /tmp/toolbox_*.deb tzdata \
    && rm -rf /tmp/toolbox_*.deb /var/lib/apt/lists/*
USER nobody
WORKDIR /app
EXPOSE 5000
ENTRYPOINT ["toolbox"]
CMD ["--config", "tools.yaml", "--address", "0.0.0.0"]
