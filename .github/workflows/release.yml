# Releases the version in Cargo.toml. The tag is made last, as its action.yml must name an image that exists.
name: Release

on: workflow_dispatch

permissions:
  contents: read

concurrency: release

defaults:
  run:
    shell: bash

env:
  IMAGE: ghcr.io/whatif-gate/whatif-gate

jobs:
  version:
    runs-on: ubuntu-24.04
    permissions:
      actions: read
      contents: read
    outputs:
      version: ${{ steps.version.outputs.version }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: version
        run: |
          fail() { echo "::error::$1"; exit 1; }
          version="$(grep -m 1 '^version = ' Cargo.toml | cut -d '"' -f 2)"
          [ "$GITHUB_REF" = refs/heads/main ] || fail "Release from main."
          [[ "$version" =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "$version is a pre-release, and must not move the major tag."
          [ -z "$(git tag --list "v$version")" ] || fail "v$version is released already. Raise the version in Cargo.toml."
          passed="$(gh run list --workflow ci.yml --commit "$GITHUB_SHA" --status success --json databaseId --jq length)"
          [ "$passed" != 0 ] || fail "CI has not passed on this commit."
          echo "version=$version" >>"$GITHUB_OUTPUT"
        env:
          GH_TOKEN: ${{ github.token }}

  linux:
    needs: version
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, architecture: x64 }
          - { runner: ubuntu-24.04-arm, architecture: arm64 }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    env:
      TAG: ${{ needs.version.outputs.version }}-${{ matrix.architecture }}
      ASSET: whatif-gate-linux-${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: docker build --tag "$IMAGE:$TAG" . && .github/try-image.sh "$IMAGE:$TAG"
      # The image's binary needs an older glibc than one built on the runner would.
      - run: docker cp "$(docker create "$IMAGE:$TAG"):/usr/local/bin/whatif-gate" "$ASSET"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ env.ASSET }}
          path: ${{ env.ASSET }}
          if-no-files-found: error
      - run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$IMAGE:$TAG"
        env:
          GH_TOKEN: ${{ github.token }}

  macos-and-windows:
    needs: version
    strategy:
      matrix:
        include:
          - { runner: macos-15, target: aarch64-apple-darwin, asset: whatif-gate-macos-arm64 }
          - { runner: macos-15, target: x86_64-apple-darwin, asset: whatif-gate-macos-x64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, asset: whatif-gate-windows-x64.exe }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: |
          rustup target add "$TARGET"
          cargo install --locked --path . --target "$TARGET" --root built
          mv built/bin/* "$ASSET"
        env:
          TARGET: ${{ matrix.target }}
          ASSET: ${{ matrix.asset }}
          # The Windows runner has no assembler for the TLS library.
          AWS_LC_SYS_PREBUILT_NASM: 1
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.asset }}
          path: ${{ matrix.asset }}
          if-no-files-found: error

  # This has a job of its own, so that the packages that it installs never see a token that can write.
  task:
    needs: [linux, macos-and-windows]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: whatif-gate-*-*
          merge-multiple: true
          path: programs
      - run: npm ci --prefix task && task/pack.sh whatif-gate-task.vsix programs/*
        env:
          PUBLISHER: ${{ vars.MARKETPLACE_PUBLISHER }}
      - uses: actions/upload-artifact@v7
        with:
          name: whatif-gate-task
          path: whatif-gate-task.vsix
          if-no-files-found: error

  publish:
    needs: [version, linux, macos-and-windows, task]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ needs.version.outputs.version }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: whatif-gate-*
          merge-multiple: true
          path: assets
      - run: sha256sum whatif-gate-* >SHA256SUMS
        working-directory: assets
      - name: Join the two images
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$IMAGE:$VERSION" --tag "$IMAGE:${VERSION%%.*}" --tag "$IMAGE:latest" \
            "$IMAGE:$VERSION-x64" "$IMAGE:$VERSION-arm64"
      - name: Point the action at the image
        run: |
          # Users' runners pull it without signing in.
          docker logout ghcr.io
          docker pull "$IMAGE:$VERSION" || { echo "::error::Make the package public, then run this job again."; exit 1; }
          .github/pin-image.sh "$(docker inspect --format '{{index .RepoDigests 0}}' "$IMAGE:$VERSION")"
      - name: Tag a commit beside main, and publish
        run: |
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --message "Release $VERSION" action.yml
          git tag "v$VERSION"
          git push origin "refs/tags/v$VERSION"
          gh release create "v$VERSION" assets/* --verify-tag --generate-notes
          # Last, as the setup action at this tag downloads from the release.
          git push origin "+HEAD:refs/tags/v${VERSION%%.*}"
