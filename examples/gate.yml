# A GitHub Actions workflow that fails a pull request which makes a GEMM slower or wrong.
# Copy it to .github/workflows/. Both commits run on the same GPU, one after the other.
name: GEMM gate

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old
      - uses: actions/checkout@v4
        with:
          path: new

      # To guard kernels of your own, run an installed gemmprof with --plugin=old/kernel.cu here,
      # and with --plugin=new/kernel.cu below.
      - name: Time the base
        # A kernel that is wrong in the base must not block the change that mends it.
        run: |
          rm -f old.json new.json gate.md gate.xml new.html
          old/scripts/run.sh --device=0 --problems=new/scripts/suite.csv --output=old.json || [ $? -eq 1 ]
      - name: Time the change
        # The comparison reports what is wrong.
        run: |
          new/scripts/run.sh --device=0 --problems=new/scripts/suite.csv --output=new.json \
            --output=new.html || [ $? -eq 1 ]

      - name: Compare
        run: new/build/bin/gemmprof compare old.json new.json --threshold=3 --output=gate.md --output=gate.xml
      - name: Show the comparison
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gemm-reports
          path: |
            old.json
            new.json
            new.html
            gate.xml
