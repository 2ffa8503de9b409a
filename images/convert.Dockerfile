# Converter. An image cannot use a layer, so both source roots are copied in. `make check-deploy` runs these steps.
FROM python:3.13-slim-bookworm
# libatomic1 is for Playwright's own Node, and libjemalloc2 makes LibreOffice faster.
RUN apt-get update && apt-get install --yes --no-install-recommends \
    chromium \
    fontconfig \
    fonts-crosextra-caladea \
    fonts-crosextra-carlito \
    fonts-liberation \
    fonts-noto-cjk \
    fonts-noto-color-emoji \
    fonts-noto-core \
    fonts-symbola \
    libatomic1 \
    libjemalloc2 \
    libreoffice-calc \
    libreoffice-draw \
    libreoffice-impress \
    libreoffice-math \
    libreoffice-writer \
    librsvg2-bin \
    libvisio-tools \
    python3-uno \
    && rm -rf /var/lib/apt/lists/*
COPY requirements.lock layers/backbone/requirements.txt /pins/
RUN pip install --no-cache-dir --constraint /pins/requirements.lock --requirement /pins/requirements.txt \
    compressed-rtf \
    lxml \
    markdown-it-py \
    mdit-py-plugins \
    msoffcrypto-tool \
    nh3 \
    numpy \
    office-oxide \
    olefile \
    pi-heif \
    "pikepdf[pdfa]" \
    pillow \
    playwright \
    psutil \
    pypdfium2 \
    python-calamine \
    pyvips \
    pyvips-binary \
    rdocx \
    rpptx \
    simplejpeg \
    striprtf \
    xlrd \
    xlsxwriter \
    awslambdaric==4.2.3
COPY layers/backbone/backroom /var/task/backroom
COPY functions/backroom /var/task/backroom
ARG RDS_BUNDLE=https://truststore.pki.rds.amazonaws.com/global/global-bundle.pem
ADD $RDS_BUNDLE /var/task/backroom/backbone/rds-bundle.pem
# Lambda's user owns nothing here: it can keep no bytecode, and could not read what ADD fetched.
RUN python -m compileall -q /var/task && chmod -R a+rX /var/task
WORKDIR /var/task
# Only /tmp can be written on Lambda.
ENV HOME=/tmp
ENTRYPOINT ["python", "-m", "awslambdaric"]
