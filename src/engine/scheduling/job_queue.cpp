#include "engine/scheduling/job_queue.hpp"

#include <algorithm>
#include <utility>

namespace faultline {

void JobQueue::clear() {
  for (const Line& line : lines_) line_of_[line.kind] = none;
  lines_.clear();
}

void JobQueue::insert(JobId job, const JobRecord& record) {
  entry_of(nodes_, job) = {.place = record.place,
                           .weight = mix(record.place),
                           .run_time = record.run_time,
                           .shortest = record.run_time};
  std::uint32_t& index = line_of_[record.kind];
  if (index == none) {
    index = static_cast<std::uint32_t>(lines_.size());
    lines_.push_back({.kind = record.kind, .first = job, .root = job});
    return;
  }
  Line& line = lines_[index];
  line.root = insert_below(line.root, job);
  if (record.place < nodes_[line.first].place) line.first = job;
}

void JobQueue::erase(JobId job, std::uint32_t kind) {
  Line& line = lines_[line_of_[kind]];
  line.root = erase_below(line.root, job);
  if (line.root != no_job) {
    if (line.first == job) line.first = first_from(line, 0);
    return;
  }
  line = lines_.back();
  line_of_[line.kind] = line_of_[kind];
  line_of_[kind] = none;
  lines_.pop_back();
}

JobId JobQueue::first_within(const Line& line, double run_time) const {
  if (nodes_[line.root].shortest > run_time) return no_job;
  for (JobId job = line.root;;) {
    const Node& node = nodes_[job];
    if (node.left != no_job && nodes_[node.left].shortest <= run_time) {
      job = node.left;
    } else if (node.run_time <= run_time) {
      return job;
    } else {
      job = node.right;
    }
  }
}

JobId JobQueue::first_from(const Line& line, std::uint64_t place) const {
  JobId first = no_job;
  for (JobId job = line.root; job != no_job;) {
    const bool qualifies = nodes_[job].place >= place;
    if (qualifies) first = job;
    job = qualifies ? nodes_[job].left : nodes_[job].right;
  }
  return first;
}

JobId JobQueue::updated(JobId root) {
  Node& node = nodes_[root];
  node.shortest = std::min({node.run_time, shortest_of(node.left), shortest_of(node.right)});
  return root;
}

JobId JobQueue::insert_below(JobId root, JobId job) {
  if (root == no_job) return job;
  const bool goes_left = nodes_[job].place < nodes_[root].place;
  JobId& child = goes_left ? nodes_[root].left : nodes_[root].right;
  child = insert_below(child, job);
  if (nodes_[child].weight <= nodes_[root].weight) return updated(root);
  const JobId risen = child;
  child = std::exchange(goes_left ? nodes_[risen].right : nodes_[risen].left, root);
  updated(root);
  return updated(risen);
}

JobId JobQueue::erase_below(JobId root, JobId job) {
  Node& node = nodes_[root];
  if (root == job) return join(node.left, node.right);
  JobId& child = nodes_[job].place < node.place ? node.left : node.right;
  child = erase_below(child, job);
  return updated(root);
}

JobId JobQueue::join(JobId left, JobId right) {
  if (left == no_job) return right;
  if (right == no_job) return left;
  if (nodes_[left].weight > nodes_[right].weight) {
    nodes_[left].right = join(nodes_[left].right, right);
    return updated(left);
  }
  nodes_[right].left = join(left, nodes_[right].left);
  return updated(right);
}

}  // namespace faultline
