# From the project's root: docker build --platform linux/amd64 -f deploy/Dockerfile -t IMAGE .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked
# With every program that the library runs in the image, a pod needs no network.
RUN target/release/applyrace fetch etcd kube-apiserver helm kubectl > /programs.txt \
    && mkdir /programs && xargs install -m 755 -t /programs < /programs.txt

FROM debian:bookworm-slim
COPY --from=build /source/target/release/applyrace /usr/local/bin/
COPY --from=build /programs /usr/local/lib/applyrace
ENV APPLYRACE_BIN_DIR=/usr/local/lib/applyrace
USER 65532
WORKDIR /tmp
ENTRYPOINT ["applyrace"]
