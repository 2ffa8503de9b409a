# Renderer. An image cannot use a layer, so both source roots are copied in.
FROM node:22-slim AS bundles
COPY functions/backroom/composition/package.json /bundles/
RUN npm install --prefix /bundles --ignore-scripts --no-package-lock

FROM python:3.13-slim-bookworm
RUN apt-get update && apt-get install --yes --no-install-recommends \
        chromium fontconfig fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
        fonts-liberation fonts-crosextra-carlito fonts-crosextra-caladea \
    && rm -rf /var/lib/apt/lists/*
COPY requirements.lock layers/backbone/requirements.txt /pins/
RUN pip install --no-cache-dir --constraint /pins/requirements.lock --requirement /pins/requirements.txt \
    awslambdaric==4.2.3 ai-edge-litert brotli fonttools freetype-py isal numpy pi-heif pikepdf pillow \
    playwright psutil pyicu-wheels simplejpeg uharfbuzz
COPY --from=bundles /bundles /usr/local/share/backroom
COPY layers/backbone/backroom /var/task/backroom
COPY functions/backroom /var/task/backroom
WORKDIR /var/task
# Only /tmp can be written on Lambda.
ENV HOME=/tmp
ENTRYPOINT ["python", "-m", "awslambdaric"]
