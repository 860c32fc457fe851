FROM python:3.11-slim-bookworm AS build
# pip compiles evdev, which robosuite needs.
RUN apt-get update && apt-get install -y --no-install-recommends build-essential
RUN python -m venv /opt/pivotlab
WORKDIR /source
COPY requirements.lock .
RUN /opt/pivotlab/bin/pip install --no-cache-dir --requirement requirements.lock
COPY . .
RUN /opt/pivotlab/bin/pip install --no-cache-dir --constraint requirements.lock '.[postgres]'

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgl1 libglib2.0-0 libosmesa6 libusb-1.0-0 redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home pivotlab \
    && install -d -o pivotlab -m 700 /data
COPY --from=build /opt/pivotlab /opt/pivotlab
# numba would otherwise cache beside the installed packages, where this user cannot write.
ENV PATH=/opt/pivotlab/bin:$PATH PIVOTLAB_DATA=/data DJANGO_SETTINGS_MODULE=webapp.settings NUMBA_CACHE_DIR=/tmp/numba
USER pivotlab
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["pivotlab", "up", "--host", "0.0.0.0"]
