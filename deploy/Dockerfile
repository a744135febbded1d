# From the repository's root: docker build --file deploy/Dockerfile --tag sayline .

FROM python:3.11-slim AS build
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY schemas schemas
COPY training training
COPY workers workers
RUN python -m venv --without-pip /opt/sayline
RUN pip --python /opt/sayline/bin/python install --no-cache-dir --compile ".${EXTRAS:+[$EXTRAS]}"
# NumPy ships its own test suite, which nothing here imports.
RUN find /opt/sayline -type d -path '*/numpy/*' -name tests -prune -exec rm -r {} +

FROM python:3.11-slim
# The base image has no bytecode, and on a read-only root every start would compile it anew.
RUN python -m compileall -q /usr/local/lib/python3.11
COPY --from=build /opt/sayline /opt/sayline
ENV PATH=/opt/sayline/bin:$PATH
# BLAS starts a thread for each core of the host, whatever the container's share.
ENV OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["sayline"]
CMD ["--help"]
