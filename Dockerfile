# The package, built and installed on Debian 12. docs/install.md says how to run it, and what is untried.
FROM debian:12-slim AS build
# As for make: "off" builds for the CPU alone, and a list such as "89-real" builds far sooner than every card.
ARG CUDA=on
ARG CUDA_ARCHITECTURES=release
# For `cuzk doctor --report`, since the history is not copied: --build-arg CUZK_COMMIT=$(git rev-parse --short HEAD)
ARG CUZK_COMMIT
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates make
WORKDIR /src
COPY . .
RUN make package

FROM debian:12-slim
COPY --from=build /src/build-release/cuzk_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/cuzk_*.deb && rm -rf /tmp/*.deb /var/lib/apt/lists/*
COPY packaging/container.toml /data/zk/cuzk.toml
RUN cuzk doctor --dev-keys 1 --device cpu --listen 127.0.0.1:0

# NVIDIA's container runtime brings the driver. The CUDA runtime is in the program.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
EXPOSE 9820 9821
ENTRYPOINT ["cuzk"]
# These flags keep the ports when another configuration is mounted.
CMD ["serve", "--listen", "0.0.0.0:9820", "--status-listen", "0.0.0.0:9821"]
