# CaptchaProducer. An image cannot use a layer, so both source roots are copied in.
FROM python:3.13-slim-bookworm
RUN apt-get update && apt-get install --yes --no-install-recommends \
        espeak-ng fontconfig fonts-noto-core fonts-noto-cjk libfribidi0 \
    && rm -rf /var/lib/apt/lists/*
COPY requirements.lock layers/backbone/requirements.txt /pins/
RUN pip install --no-cache-dir --constraint /pins/requirements.lock --requirement /pins/requirements.txt \
    awslambdaric==4.2.3 fonttools lameenc numpy opencv-python-headless pillow simplejpeg soundfile
COPY layers/backbone/backroom /var/task/backroom
COPY functions/backroom /var/task/backroom
WORKDIR /var/task
# Only /tmp can be written on Lambda.
ENV HOME=/tmp
ENTRYPOINT ["python", "-m", "awslambdaric"]
