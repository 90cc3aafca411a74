// One rank of the chat example; ranks.py starts it. It receives its share of the weights, joins the
// other ranks, and then answers each step's tokens with logits, until its socket is closed.
#include "graphs.h"
#include "tensors.h"

namespace chat {

struct Layer {
    Tensor attentionNorm, qkv, output, mlpNorm, gateUp, down;
    Tensor keyCache, valueCache;
};

// They arrive in the order of `weights` in checkpoint.py.
struct Weights {
    Tensor embeddings, cosines, sines, mask, norm, vocabulary;
    std::vector<Layer> layers;

    Weights(int layerCount, const atb::Dims &cacheShape) : layers(layerCount) {
        for (Tensor *tensor : {&embeddings, &cosines, &sines, &mask, &norm, &vocabulary}) {
            tensor->receive();
        }
        for (Layer &layer : layers) {
            for (Tensor *tensor : {&layer.attentionNorm, &layer.qkv, &layer.output, &layer.mlpNorm,
                                   &layer.gateUp, &layer.down}) {
                tensor->receive();
            }
            layer.keyCache.resize(embeddings.desc.dtype, cacheShape);
            layer.valueCache.resize(embeddings.desc.dtype, cacheShape);
        }
    }
};

// Queues graphs on one stream. They run in order, so they can share a workspace.
class Queue {
public:
    Queue() {
        CHECK(aclrtCreateStream(&stream_));
        CHECK(atb::CreateContext(&context_));
        CHECK(context_->SetExecuteStream(stream_));
    }
    Queue(const Queue &) = delete;
    ~Queue() {
        CHECK(atb::DestroyContext(context_));
        CHECK(aclrtDestroyStream(stream_));
    }

    void run(const Graph &graph, const atb::VariantPack &tensors) {
        uint64_t bytes = 0;
        CHECK(graph->Setup(tensors, bytes, context_));
        workspace_.resize(ACL_UINT8, {{static_cast<int64_t>(bytes)}, 1});
        auto *workspace = static_cast<uint8_t *>(workspace_.deviceData);
        CHECK(graph->Execute(tensors, workspace, bytes, context_));
    }

    void finish() { CHECK(aclrtSynchronizeStream(stream_)); }

private:
    aclrtStream stream_ = nullptr;
    atb::Context *context_ = nullptr;
    Tensor workspace_;
};

void serve(const Share &share, const Weights &weights) {
    const Graph input = inputGraph();
    const Graph prefill = layerGraph(share, Phase::Prefill);
    const Graph decode = layerGraph(share, Phase::Decode);
    const Graph output = outputGraph(share);
    Queue queue;
    Tensor tokens, positions, slots, blockTable, last, length, cos, sin, logits;
    Tensor buffers[2];
    logits.resize(ACL_FLOAT, {{1, weights.vocabulary.extent(0)}, 2});

    while (moreToReceive()) {
        for (Tensor *tensor : {&tokens, &positions, &slots, &blockTable, &last}) {
            tensor->receive();
        }
        std::vector<char> lengthOnHost = length.receive(); // attention reads it at Setup
        length.hostData = lengthOnHost.data();

        const int64_t count = tokens.extent(0);
        cos.resize(ACL_FLOAT, {{count, share.headSize}, 2});
        sin.resize(ACL_FLOAT, {{count, share.headSize}, 2});
        for (Tensor &buffer : buffers) {
            buffer.resize(weights.embeddings.desc.dtype,
                          {{count, weights.embeddings.extent(1)}, 2});
        }
        Tensor *hidden = &buffers[0];
        Tensor *next = &buffers[1];

        queue.run(input, {{weights.embeddings, weights.cosines, weights.sines, tokens, positions},
                          {*hidden, cos, sin}});
        for (const Layer &layer : weights.layers) {
            queue.run(count > 1 ? prefill : decode,
                      {{*hidden, layer.attentionNorm, layer.qkv, layer.output, layer.mlpNorm,
                        layer.gateUp, layer.down, layer.keyCache, layer.valueCache, cos, sin, slots,
                        length, count > 1 ? weights.mask : blockTable},
                       {*next}});
            std::swap(hidden, next);
        }
        queue.run(output, {{*hidden, last, weights.norm, weights.vocabulary}, {logits}});
        queue.finish();
        logits.send();
    }
}

// Rank 0 makes the root info, and the front end hands it to every rank.
HcclComm join(const Share &share) {
    HcclRootInfo root;
    if (share.rank == 0) {
        CHECK(HcclGetRootInfo(&root));
    }
    sendBytes(&root, share.rank == 0 ? sizeof root : 0);
    receiveBytes(&root, sizeof root);
    HcclComm communicator = nullptr;
    CHECK(HcclCommInitRootInfo(share.ranks, &root, share.rank, &communicator));
    return communicator;
}

} // namespace chat

int main(int argc, char **argv) {
    if (argc != 10) {
        std::fprintf(stderr, "%s is one rank of the chat example; run chat.py\n", argv[0]);
        return EXIT_FAILURE;
    }
    auto number = [=](int index) { return std::atoi(argv[index]); };
    chat::Share share = {number(1), number(2), number(3),
                         number(4), number(5), std::strtof(argv[6], nullptr),
                         nullptr};
    const int layers = number(7), blocks = number(8), blockSize = number(9);

    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(share.rank));
    {
        const chat::Weights weights(layers,
                                    {{blocks, blockSize, share.kvHeads, share.headSize}, 4});
        if (share.ranks > 1) {
            share.communicator = chat::join(share);
        }
        chat::serve(share, weights);
    }
    if (share.communicator) {
        CHECK(HcclCommDestroy(share.communicator));
    }
    CHECK(aclrtResetDevice(share.rank));
    CHECK(aclFinalize());
    return EXIT_SUCCESS;
}
