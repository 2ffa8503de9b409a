# Converter. An image cannot use a layer, so both source roots are copied in.
FROM python:3.13-slim-bookworm
RUN apt-get update && apt-get install --yes --no-install-recommends \
        libreoffice-writer libreoffice-calc libreoffice-impress libreoffice-draw python3-uno libvisio-tools librsvg2-bin \
        fontconfig fonts-noto-core fonts-noto-cjk fonts-symbola \
        fonts-liberation fonts-crosextra-carlito fonts-crosextra-caladea \
    && rm -rf /var/lib/apt/lists/*
COPY requirements.lock layers/backbone/requirements.txt /pins/
RUN pip install --no-cache-dir --constraint /pins/requirements.lock --requirement /pins/requirements.txt \
    awslambdaric==4.2.3 chardet lxml msoffcrypto-tool nh3 office-oxide olefile pikepdf pillow psutil pypdfium2 \
    python-calamine rdocx rpptx striprtf xlrd xlsxwriter
COPY layers/backbone/backroom /var/task/backroom
COPY functions/backroom /var/task/backroom
WORKDIR /var/task
# Only /tmp can be written on Lambda.
ENV HOME=/tmp
ENTRYPOINT ["python", "-m", "awslambdaric"]
