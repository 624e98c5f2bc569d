# From the repository's root: docker build --file docker/Dockerfile --target cpu|gpu|train .

FROM python:3.11-slim AS base
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1 KEYX_HOME=/data
# /data holds the SQLite file where no database is set. A volume mounted there takes on its owner.
RUN useradd --uid 10001 --user-group --no-log-init --create-home --shell /usr/sbin/nologin keyx \
    && install --directory --owner keyx --group keyx --mode 700 /data
WORKDIR /data
CMD ["keyx", "worker"]


FROM base AS wheel
WORKDIR /source
COPY . .
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheels .


# The three targets share this layer. The image has no compiler, and every dependency has a wheel.
FROM base AS installed
RUN --mount=from=wheel,source=/wheels,target=/wheels pip install --no-cache-dir --only-binary :all: /wheels/*.whl


# CUDA and cuDNN come as Python packages; NVIDIA's container toolkit brings the driver.
FROM installed AS gpu
RUN --mount=from=wheel,source=/wheels,target=/wheels \
    pip install --no-cache-dir --only-binary :all: "$(ls /wheels/*.whl)[gpu]"
ENV KEYX_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
CMD ["keyx", "worker", "gpu"]


FROM installed AS train
ARG TORCH_INDEX_URL=""
RUN --mount=from=wheel,source=/wheels,target=/wheels \
    if [ -n "$TORCH_INDEX_URL" ]; then pip install --no-cache-dir --index-url "$TORCH_INDEX_URL" "torch>=2.11"; fi \
    && pip install --no-cache-dir --only-binary :all: "$(ls /wheels/*.whl)[train]"
USER 10001:10001
CMD ["keyx", "worker", "train"]


# Last, so that it is the default. It has no torch.
FROM installed AS cpu
USER 10001:10001
