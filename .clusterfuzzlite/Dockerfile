FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install --yes --no-install-recommends \
    ninja-build pkg-config zip libfmt-dev libxxhash-dev nlohmann-json3-dev
COPY . $SRC/coalmine
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/coalmine
