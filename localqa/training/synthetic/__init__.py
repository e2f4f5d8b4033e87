"""Generate complex training questions from a graph: `python -m localqa.training.synthetic STORE OUT.jsonl`.

Each question type is a function that samples from the graph and raises `RejectedSampleError` if the question would be
unnatural or its answer ambiguous. The English is model-written data, in the tables that `grammar` describes.
"""
