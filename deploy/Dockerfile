# From the repository's root:  docker build -f deploy/Dockerfile -t relay .
# The image has Relay, git and bubblewrap. Build on it to add your agent program and your project's toolchain.

FROM python:3.12-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/relay && /opt/relay/bin/pip install --no-cache-dir "/source[charts]"

FROM python:3.12-slim-bookworm
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home relay \
    && install -d -o relay -g relay /var/lib/relay /srv/project \
    && ln -s /opt/relay/bin/relay /usr/local/bin/relay
COPY --from=build /opt/relay /opt/relay

USER 1000
ENV RELAY_HOME=/var/lib/relay RELAY_LOG=json
WORKDIR /srv/project
EXPOSE 7400
# Agents leave orphans, and Relay as process 1 would not reap them.
ENTRYPOINT ["tini", "--", "relay"]
CMD ["serve", "--port", "7400"]
