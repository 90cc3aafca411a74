// A short vector. It holds 64 items in place, and up to 256 after reserve().
#ifndef UNCANNY_ATB_SVECTOR_H
#define UNCANNY_ATB_SVECTOR_H

#include <algorithm>
#include <cstddef>
#include <exception>
#include <initializer_list>
#include <ostream>
#include <stdexcept>
#include <utility>

namespace atb {

constexpr std::size_t DEFAULT_SVECTOR_SIZE = 64;
constexpr std::size_t MAX_SVECTOR_SIZE = 256;

struct MaxSizeExceeded : std::exception {
    const char *what() const noexcept override {
        return "atb::SVector is full: it holds 64 items, or up to 256 after reserve()";
    }
};

template <class T> class SVector {
public:
    SVector() = default;
    SVector(std::initializer_list<T> items) { assign(items.begin(), items.size()); }
    explicit SVector(std::size_t count, const T &value = T()) {
        reserve(count);
        std::fill_n(data(), count, value);
        size_ = count;
    }
    SVector(const SVector &other) { *this = other; }
    ~SVector() { delete[] heap_; }

    SVector &operator=(const SVector &other) {
        if (this != &other) {
            reserve(other.capacity_);
            assign(other.data(), other.size_);
        }
        return *this;
    }
    SVector &operator=(std::initializer_list<T> items) {
        assign(items.begin(), items.size());
        return *this;
    }

    void reserve(std::size_t count) {
        if (count > MAX_SVECTOR_SIZE) {
            throw MaxSizeExceeded();
        }
        if (count > capacity_) {
            T *larger = new T[count]();
            std::move(begin(), end(), larger);
            delete[] heap_;
            heap_ = larger;
            capacity_ = count;
        }
    }
    void resize(std::size_t count) {
        require(count);
        for (std::size_t i = size_; i < count; i++) {
            data()[i] = T();
        }
        size_ = count;
    }
    void push_back(const T &value) { insert(size_, value); }
    void insert(std::size_t index, const T &value) {
        require(size_ + 1);
        if (index > size_) {
            throw std::out_of_range("atb::SVector::insert: the index is past the end");
        }
        data()[size_++] = value;
        std::rotate(begin() + index, end() - 1, end());
    }
    void clear() noexcept { size_ = 0; }

    std::size_t size() const noexcept { return size_; }
    bool empty() const noexcept { return size_ == 0; }
    T *data() noexcept { return heap_ ? heap_ : items_; }
    const T *data() const noexcept { return heap_ ? heap_ : items_; }
    T *begin() noexcept { return data(); }
    const T *begin() const noexcept { return data(); }
    T *end() noexcept { return data() + size_; }
    const T *end() const noexcept { return data() + size_; }
    T &at(std::size_t index) { return data()[checked(index)]; }
    const T &at(std::size_t index) const { return data()[checked(index)]; }
    T &operator[](std::size_t index) { return at(index); }
    const T &operator[](std::size_t index) const { return at(index); }

    bool operator==(const SVector &other) const {
        return size_ == other.size_ && std::equal(begin(), end(), other.begin());
    }
    bool operator!=(const SVector &other) const { return !(*this == other); }
    bool operator<(const SVector &other) const {
        return std::lexicographical_compare(begin(), end(), other.begin(), other.end());
    }

private:
    void assign(const T *items, std::size_t count) {
        reserve(count);
        std::copy_n(items, count, data());
        size_ = count;
    }
    void require(std::size_t count) const {
        if (count > capacity_) {
            throw MaxSizeExceeded();
        }
    }
    std::size_t checked(std::size_t index) const {
        if (index >= size_) {
            throw std::out_of_range("atb::SVector: the index is past the end");
        }
        return index;
    }

    std::size_t capacity_ = DEFAULT_SVECTOR_SIZE;
    std::size_t size_ = 0;
    T items_[DEFAULT_SVECTOR_SIZE + 1];
    T *heap_ = nullptr;
};

template <class T> std::ostream &operator<<(std::ostream &stream, const SVector<T> &items) {
    for (std::size_t i = 0; i < items.size(); i++) {
        stream << (i ? "," : "") << items[i];
    }
    return stream;
}

} // namespace atb

#endif
