# How `sam build` makes the layer. It takes wheels for Lambda's Python, so any Python with pip can build it.
RDS_BUNDLE ?= https://truststore.pki.rds.amazonaws.com/global/global-bundle.pem
LAYER_MACHINE ?= aarch64
TARGET = $(ARTIFACTS_DIR)/python

build-Backbone:
	python3 -m pip install --quiet --no-deps --no-compile --only-binary :all: --python-version 3.13 \
		$(foreach glibc,2014 _2_28 _2_34,--platform manylinux$(glibc)_$(LAYER_MACHINE)) \
		--requirement requirements.txt --target "$(TARGET)"
	cp -R backroom "$(TARGET)"
	find "$(TARGET)" -name __pycache__ -prune -exec rm -r {} +
	curl --fail --silent --show-error --output "$(TARGET)/backroom/backbone/rds-bundle.pem" "$(RDS_BUNDLE)"
# Lambda can keep no bytecode, so without this each cold start compiles every import. A zip keeps no exact times.
	python3.13 -m compileall -q --invalidation-mode unchecked-hash "$(TARGET)" \
		|| echo "The layer has no bytecode, which takes python3.13. It works, but cold starts are slower."
	chmod -R a+rX "$(TARGET)"
