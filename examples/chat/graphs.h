// One rank's share of a Llama as ATB graphs. A rank holds some of the heads, some of the
// feed-forward channels and some of the vocabulary; `hidden` is the same on every rank between
// graphs.
#ifndef EXAMPLES_CHAT_GRAPHS_H
#define EXAMPLES_CHAT_GRAPHS_H

#include <memory>
#include <string>

#include <atb/atb_infer.h>
#include <hccl/hccl.h>

#include "../common.h"

namespace chat {

using namespace atb::infer;
using Graph = std::unique_ptr<atb::Operation, decltype(&atb::DestroyOperation)>;
using Names = atb::SVector<std::string>;

struct Share {
    int rank, ranks;
    int heads, kvHeads, headSize; // the counts are this rank's
    float epsilon;
    HcclComm communicator;
};

// ATB's builder, stopping at the first error.
class Builder {
public:
    Builder(const char *name, const Names &inputs, const Names &outputs) {
        CHECK(atb::CreateGraphOpBuilder(&builder_));
        CHECK(builder_->Init(name, nullptr, inputs, outputs));
    }
    Builder(const Builder &) = delete;
    ~Builder() { atb::DestroyGraphOpBuilder(builder_); }

    template <class Param> void add(const Param &param, const Names &inputs, const Names &outputs) {
        CHECK(builder_->AddOperation(param, inputs, outputs));
    }

    // Lets later nodes read `source` as [tokens, heads, size], under the name `view`.
    void viewAsHeads(const char *source, const char *view, int heads, int size) {
        auto reshape = [=](const atb::Dims &from, atb::Dims &to) {
            to = {{from.dims[0], heads, size}, 3};
        };
        CHECK(builder_->Reshape(source, reshape, view));
    }

    // Likewise as [tokens, width].
    void viewAsRows(const char *source, const char *view, int width) {
        auto reshape = [=](const atb::Dims &from, atb::Dims &to) {
            to = {{from.dims[0], width}, 2};
        };
        CHECK(builder_->Reshape(source, reshape, view));
    }

    Graph build() {
        Graph graph(builder_->Build(), atb::DestroyOperation);
        CHECK(graph ? atb::NO_ERROR : atb::ERROR_INVALID_GRAPH);
        return graph;
    }

private:
    atb::GraphOpBuilder *builder_ = nullptr;
};

inline RmsNormParam rmsNorm(const Share &share) {
    RmsNormParam param;
    param.layerType = RmsNormParam::RMS_NORM_NORM;
    param.normParam.epsilon = share.epsilon;
    return param;
}

inline LinearParam linear() {
    LinearParam param;
    param.hasBias = false;
    return param;
}

// sum = residual + x·weightᵀ. Each rank has some columns of x and of weight, so the products of
// all ranks are added up.
inline void addProjection(Builder &graph, const Share &share, const char *x, const char *weight,
                          const char *residual, const char *sum) {
    std::string product = std::string(x) + "_projected";
    if (share.ranks == 1) {
        graph.add(linear(), {x, weight}, {product});
    } else {
        LinearParallelParam parallel;
        parallel.rank = share.rank;
        parallel.rankSize = share.ranks;
        parallel.hcclComm = share.communicator;
        graph.add(parallel, {x, weight}, {product});
    }
    ElewiseParam add;
    add.elewiseType = ElewiseParam::ELEWISE_ADD;
    graph.add(add, {residual, product}, {sum});
}

template <class Param> Param attention(const Share &share) {
    Param param;
    param.headNum = share.heads;
    param.kvHeadNum = share.kvHeads;
    param.qkScale = 1 / std::sqrt(static_cast<float>(share.headSize));
    return param;
}

// Looks up each token's embedding, and the rotation for its position.
inline Graph inputGraph() {
    Builder graph("input", {"embeddings", "cosines", "sines", "tokens", "positions"},
                  {"hidden", "cos", "sin"});
    graph.add(GatherParam(), {"embeddings", "tokens"}, {"hidden"});
    graph.add(GatherParam(), {"cosines", "positions"}, {"cos"});
    graph.add(GatherParam(), {"sines", "positions"}, {"sin"});
    return graph.build();
}

// In a prefill, a prompt's tokens attend to each other. In a decode, one token attends to the
// cache.
enum class Phase { Prefill, Decode };

// Weights are inputs, so one graph serves every layer.
inline Graph layerGraph(const Share &share, Phase phase) {
    Builder graph(phase == Phase::Prefill ? "prefill" : "decode",
                  {"hidden", "attention_norm", "qkv_weight", "output_weight", "mlp_norm",
                   "gate_up_weight", "down_weight", "key_cache", "value_cache", "cos", "sin",
                   "slots", "length", phase == Phase::Prefill ? "mask" : "block_table"},
                  {"next_hidden"});
    const int size = share.headSize;

    graph.add(rmsNorm(share), {"hidden", "attention_norm"}, {"attention_input"});
    graph.add(linear(), {"attention_input", "qkv_weight"}, {"qkv"});
    SplitParam split;
    split.splitDim = 1;
    split.splitNum = 3;
    split.splitSizes = {share.heads * size, share.kvHeads * size, share.kvHeads * size};
    graph.add(split, {"qkv"}, {"q", "k", "v"});
    RopeParam rope;
    rope.rotaryCoeff = 2;
    graph.add(rope, {"q", "k", "cos", "sin", "length"}, {"q_rotated", "k_rotated"});

    graph.viewAsHeads("q_rotated", "query", share.heads, size);
    graph.viewAsHeads("k_rotated", "key", share.kvHeads, size);
    graph.viewAsHeads("v", "value", share.kvHeads, size);
    graph.add(ReshapeAndCacheParam(), {"key", "value", "key_cache", "value_cache", "slots"},
              {"key_cache", "value_cache"});
    if (phase == Phase::Prefill) {
        auto causal = attention<SelfAttentionParam>(share);
        causal.calcType = SelfAttentionParam::PA_ENCODER;
        causal.kernelType = SelfAttentionParam::KERNELTYPE_HIGH_PRECISION;
        // This mask is 128 by 128 for any prompt, where a plain one has the square of its length.
        causal.maskType = SelfAttentionParam::MASK_TYPE_NORM_COMPRESS;
        causal.isTriuMask = 1;
        graph.add(causal, {"query", "key", "value", "mask", "length"}, {"heads"});
    } else {
        graph.add(attention<PagedAttentionParam>(share),
                  {"query", "key_cache", "value_cache", "block_table", "length"}, {"heads"});
    }
    graph.viewAsRows("heads", "attended", share.heads * size);
    addProjection(graph, share, "attended", "output_weight", "hidden", "middle");

    graph.add(rmsNorm(share), {"middle", "mlp_norm"}, {"mlp_input"});
    graph.add(linear(), {"mlp_input", "gate_up_weight"}, {"gate_up"});
    ActivationParam swiglu;
    swiglu.activationType = ACTIVATION_SWIGLU_FORWARD;
    graph.add(swiglu, {"gate_up"}, {"gated"});
    addProjection(graph, share, "gated", "down_weight", "middle", "next_hidden");
    return graph.build();
}

// The logits of this rank's words, after the token in row `last`.
inline Graph outputGraph(const Share &share) {
    Builder graph("output", {"hidden", "last", "norm", "vocabulary"}, {"logits"});
    graph.add(GatherParam(), {"hidden", "last"}, {"row"});
    graph.add(rmsNorm(share), {"row", "norm"}, {"normed"});
    graph.add(linear(), {"normed", "vocabulary"}, {"narrow_logits"});
    ElewiseParam widen;
    widen.elewiseType = ElewiseParam::ELEWISE_CAST;
    widen.outTensorType = ACL_FLOAT;
    graph.add(widen, {"narrow_logits"}, {"logits"});
    return graph.build();
}

} // namespace chat

#endif
